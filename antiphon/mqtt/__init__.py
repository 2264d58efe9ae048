"""What the server and a caller share of MQTT: the broker's address, a link that mends itself, and the wire's names."""
