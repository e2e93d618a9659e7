package testkit

import (
	"net"
	"strconv"
	"testing"
)

func TestAPortIsFreeToListenOnAndIsNotGivenTwice(t *testing.T) {
	port := FreePort(t)
	if reserve(t, port) == nil {
		t.Errorf("%d was reserved twice", port)
	}
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
}
