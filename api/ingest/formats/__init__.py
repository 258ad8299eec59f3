"""Each format, from its bytes into the grid."""
