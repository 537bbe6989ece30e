"""The Python interface. Import its names from `mdlstudy`, which loads each on first use."""
