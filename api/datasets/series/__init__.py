"""Files and sheets in a series, such as monthly exports, as one combined table."""
