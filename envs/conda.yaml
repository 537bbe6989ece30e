# For --software-deployment-method conda. The workflow adds the pins of requirements.txt, for pip.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
