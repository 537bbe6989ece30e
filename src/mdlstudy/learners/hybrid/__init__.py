"""The criterion `hybrid`, under which each family is a table or a regression."""
