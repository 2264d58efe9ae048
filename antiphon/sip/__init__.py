"""A SIP telephone over UDP, for the server and for the client.

aiosipua gives the messages, dialogs, SDP and digests, and aiortp the packets, codecs and concealment. Their user agents
and sessions are not used: those repeat no lost request, take a repeated INVITE for an error, and latch to any address.
"""
