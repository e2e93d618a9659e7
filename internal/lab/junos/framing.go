package junos

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

const (
	endOfMessage = "]]>]]>"
	maxMessage   = 32 << 20
	// chunkSize is small, so that a client meets replies in several chunks.
	chunkSize = 4000
)

var errFraming = errors.New("broken NETCONF framing")

// A stream carries messages in either of the framings of RFC 6242.
type stream struct {
	in      *bufio.Reader
	out     io.Writer
	chunked bool
}

func (s *stream) read() ([]byte, error) {
	if s.chunked {
		return s.readChunks()
	}
	var message []byte
	for len(message) <= maxMessage {
		part, err := s.in.ReadSlice('>')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		message = append(message, part...)
		if whole, ok := bytes.CutSuffix(message, []byte(endOfMessage)); ok {
			return whole, nil
		}
	}
	return nil, errFraming
}

func (s *stream) readChunks() ([]byte, error) {
	var message bytes.Buffer
	for {
		line, err := s.in.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		header := strings.TrimSpace(string(line))
		if header == "" {
			continue
		} else if header == "##" {
			return message.Bytes(), nil
		}
		size, err := strconv.Atoi(header[1:])
		if header[0] != '#' || err != nil || size < 1 || size > maxMessage-message.Len() {
			return nil, errFraming
		}
		if _, err := io.CopyN(&message, s.in, int64(size)); err != nil {
			return nil, err
		}
	}
}

func (s *stream) write(message string) error {
	if !s.chunked {
		_, err := io.WriteString(s.out, message+endOfMessage+"\n")
		return err
	}
	var framed []byte
	for chunk := range slices.Chunk([]byte(message), chunkSize) {
		framed = fmt.Appendf(framed, "\n#%d\n%s", len(chunk), chunk)
	}
	_, err := s.out.Write(append(framed, "\n##\n"...))
	return err
}
