"""The built-in criteria: one in each module, which users select by the name of the module."""
