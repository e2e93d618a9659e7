"""Ends the process at its first look-up or connection: neither the bridge nor importing Salt may make one."""

import os
import sys

FORBIDDEN = ("socket.getaddrinfo", "socket.gethostby", "socket.getnameinfo", "socket.connect", "socket.sendto")

sys.addaudithook(lambda event, _: event.startswith(FORBIDDEN) and os._exit(97))
