"""The local judge's one network, which checks support, finds key points and reads replies against them."""
