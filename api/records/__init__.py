"""What conversations and projects share: an owner, a stored record, a dataset, expiry and deletion."""
