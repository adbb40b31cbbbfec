"""What knows no subject: threads, logs, errors, forms, addresses and the network."""
