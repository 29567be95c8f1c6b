"""What every layer shares: errors, parameter checks, threads, progress, costs and files."""
