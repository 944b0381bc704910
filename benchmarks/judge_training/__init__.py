"""The examples that the local judge's adapter is trained on."""
