from r2mkl.experiment.config.column_selection import ColumnSelection

Reach = ColumnSelection
