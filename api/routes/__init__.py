"""The HTTP routes, access control, and the wire format of the stream."""
