"""Live databases: PostgreSQL, MySQL or MariaDB, and Trino. Their drivers run in processes of their own."""
