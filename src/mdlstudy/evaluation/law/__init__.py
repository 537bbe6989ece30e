"""The law of docs/law.md: a criterion's expected error on a known network, without sampling."""
