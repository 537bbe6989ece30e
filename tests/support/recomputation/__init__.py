"""The modules of recompute_claims.py. None of them may import mdlstudy."""
