package testkit

import (
	"math/rand/v2"
	"net"
	"testing"
)

const (
	first, end = 20000, 32768 // Linux picks from 32768 up, and macOS from 49152
	attempts   = 100
)

// FreePort returns a TCP port of 127.0.0.1 for a server that must be told its port before it starts.
//
// A port that the kernel has picked and the test has closed again may go to any other socket in the meantime.
// This one lies below the range that the kernel picks from, and no test in any process gets it until this one ends.
func FreePort(t testing.TB) int {
	t.Helper()
	var err error
	for range attempts {
		port := first + rand.IntN(end-first)
		if err = reserve(t, port); err == nil {
			return port
		}
	}
	t.Fatalf("no free port in %d attempts: %v", attempts, err)
	return 0
}

// reserve holds the UDP port of the same number, as a lock that leaves the TCP port free.
func reserve(t testing.TB, port int) error {
	loopback := net.IPv4(127, 0, 0, 1)
	lock, err := net.ListenUDP("udp4", &net.UDPAddr{IP: loopback, Port: port})
	if err != nil {
		return err
	}
	t.Cleanup(func() { lock.Close() })
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback, Port: port})
	if err != nil {
		return err
	}
	return listener.Close()
}
