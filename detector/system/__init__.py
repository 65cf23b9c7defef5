"""What lookonce needs of the machine: files, threads, child processes, hardware and the log."""
