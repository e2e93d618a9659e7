package python

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"goproxy/value"
)

// MaxMessage is the size of the arguments or the result of one call as JSON, in bytes.
const MaxMessage = 128 << 20

// channel carries messages of JSON, each after its length.
type channel struct {
	*net.UnixConn
	reader *bufio.Reader
}

// newChannel returns a channel, and its other end for a child process.
func newChannel() (*channel, *os.File, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "goproxy"), os.NewFile(uintptr(pair[1]), "python")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return &channel{conn.(*net.UnixConn), bufio.NewReader(conn)}, theirs, nil
}

// send writes a message, and hands over some files with it.
func (c *channel) send(message any, files ...*os.File) error {
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	framed := append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(text)), uint32(len(text))), text...)
	if len(files) == 0 {
		_, err = c.Write(framed)
		return err
	}
	_, _, err = c.WriteMsgUnix(framed, syscall.UnixRights(value.Map(files, func(f *os.File) int { return int(f.Fd()) })...), nil)
	return err
}

func (c *channel) receive(message any) error {
	var header [4]byte
	if _, err := io.ReadFull(c.reader, header[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > MaxMessage {
		return &value.LimitError{Limit: "size of a message from Python in bytes", Max: MaxMessage}
	}
	text := make([]byte, size)
	if _, err := io.ReadFull(c.reader, text); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(message)
}
