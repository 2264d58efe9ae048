"""The wire formats of telephone carriers, which the server and the clients share."""
