"""What Tanong is compared with. Each is a server that takes the same request, and gives the same stream."""
