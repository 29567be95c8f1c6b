"""A user's own tables: from files to sheets of cells, and from sheets to rows of features."""
