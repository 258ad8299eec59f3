"""A loader for each file format, which fills the grid."""
