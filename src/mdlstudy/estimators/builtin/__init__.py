"""The built-in estimators: one in each module, which users select by the name of the module."""
