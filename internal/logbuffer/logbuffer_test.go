package logbuffer

import (
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStalledReaderCostsCountedLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, pipe := io.Pipe()
		w := New(pipe, 6, func(out io.Writer, lines int) { fmt.Fprintf(out, "(%d dropped)\n", lines) })
		for n := range 10 {
			fmt.Fprintln(w, n)
			synctest.Wait()
		}
		w.Flush(time.Second)

		read := make(chan []byte)
		go func() { all, _ := io.ReadAll(reader); read <- all }()
		w.Flush(time.Second)
		fmt.Fprintln(w, "longer than the buffer")
		w.Flush(time.Second)
		pipe.Close()
		if got, want := string(<-read), "0\n1\n2\n(7 dropped)\nlonger than the buffer\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
