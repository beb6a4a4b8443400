"""The estimators that users call, and their saved form."""
