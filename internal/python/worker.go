package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"syscall"
	"time"

	"goproxy/templates"
	"goproxy/value"
)

// MaxCallbacks is how many functions Python may call within one call of it. Their time is not Python's, so it bounds a loop of them.
const MaxCallbacks = 100_000

// The levels of Python's logging.
const (
	pythonDebug = 10
	pythonInfo  = 20
)

// exitOutOfMemory is the status of a worker that could not hold what it was sent.
const exitOutOfMemory = 3

// worker is a session's process, and what the two sides share.
type worker struct {
	*process
	*codec
	session *Session
	ended   error // why the process is gone, once it is

	calls     []*call // those under way, outermost first
	lastHost  Host
	left      time.Duration // of the outermost call's time
	callbacks int
	causes    []error         // what has been raised in Python, by number
	texts     map[string]bool // the files that have been run from their text
}

// call is one call of Python that has not returned.
type call struct {
	host      Host
	variables map[Variable]*value.Dict
}

func newWorker(s *Session, p *process, host Host) *worker {
	w := &worker{process: p, session: s, texts: map[string]bool{}}
	w.codec = newCodec(w, templates.NewAbroad(host.Trace()))
	return w
}

func (w *worker) end(why error) (status int) {
	if w.ended == nil {
		w.ended, status = why, w.session.pool.end(w.process)
	}
	return status
}

func (w *worker) variable(name Variable) *value.Dict {
	innermost := w.calls[len(w.calls)-1]
	return cmp.Or(innermost.variables[name], innermost.host.Variable(name))
}

// call makes a request of Python, and answers those that it makes meanwhile.
func (w *worker) call(ctx context.Context, host Host, variables map[Variable]*value.Dict, verb string, body ...any) (result any, err error) {
	if err := cmp.Or(w.ended, context.Cause(ctx)); err != nil {
		return nil, err
	}
	if len(w.calls) == 0 {
		w.left, w.callbacks = w.session.pool.Timeout, 0
	}
	w.calls, w.lastHost = append(w.calls, &call{host, variables}), host
	mark, isAnswered := w.mark(), false
	stop := context.AfterFunc(ctx, func() { w.Close() })
	defer func() {
		if w.calls = w.calls[:len(w.calls)-1]; !stop() || !isAnswered {
			w.end(cmp.Or(err, errGone)) // also after a panic
		}
		w.forgetSince(mark)
		err = host.Finish(err)
	}()

	outgoing, err := w.pack(verb, body, true, false)
	for isAnswered = err != nil; err == nil; {
		asked := w.mark()
		if verb, body, err = w.exchange(ctx, host, outgoing); err != nil {
			break
		}
		switch verb {
		case "return":
			isAnswered = true
			return body[0], nil
		case "raise":
			isAnswered = true
			return nil, w.raised(body)
		}
		outgoing, err = w.answer(ctx, host, verb, body, asked)
	}
	return nil, err
}

// exchange sends a message, and returns the next one that is no line for the log.
func (w *worker) exchange(ctx context.Context, host Host, outgoing message) (verb string, body value.Tuple, err error) {
	began := time.Now()
	defer func() { w.left -= time.Since(began) }()
	if err = w.SetDeadline(began.Add(w.left)); err == nil {
		err = w.send(append(outgoing, w.takeForgotten()))
	}
	for err == nil {
		var incoming message
		if err = w.receive(&incoming); err != nil {
			break
		}
		if verb, body, err = w.unpack(incoming); err != nil || verb != "log" {
			return verb, body, err
		}
		level, _ := body[0].(int)
		host.Log(ctx, slog.Level((level-pythonInfo)*int(slog.LevelWarn)/10), w.session.pool.unhide(value.Str(body[1])))
	}
	return "", nil, w.whyLost(ctx, err)
}

// whyLost ends a worker that has not answered, and tells why it has not.
func (w *worker) whyLost(ctx context.Context, err error) error {
	status, settings := w.end(err), w.session.pool.Settings
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = settings.errTimeout()
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.ECONNRESET):
	case status < 0:
		err = fmt.Errorf("the Python worker was ended by signal %d (%v)", -status, syscall.Signal(-status))
	case status == exitOutOfMemory:
		err = fmt.Errorf("the Python worker has exited with status %d; %s", status, settings.memoryHint())
	default:
		err = fmt.Errorf("the Python worker has exited with status %d", status)
	}
	w.ended = err
	return err
}

// raised returns the error for an exception: its message, frames, cause, object, and whether the worker is unfit after it.
func (w *worker) raised(report value.Tuple) error {
	pool := w.session.pool
	raised := &exception{message: pool.unhide(value.Str(report[0])), object: &object{worker: w, number: report[3].(int)}}
	if number := report[2].(int); number >= 0 {
		raised.cause = w.causes[number]
		raised.message = raised.cause.Error()
	}
	if raised.message == "MemoryError" {
		raised.message += ": " + pool.memoryHint()
	}
	frames := value.Map(report[1].(value.Tuple), func(v any) frame {
		parts := v.(value.Tuple)
		line, _ := parts[1].(int)
		return frame{value.Str(parts[0]), line, value.Str(parts[2])}
	})
	err := pool.locate(raised, frames, func(file string) bool { return w.texts[file] })
	if report[4] == true {
		w.end(err)
	}
	return err
}

// answer carries out a request of Python's, whose containers came after a mark. An error ends the worker.
func (w *worker) answer(ctx context.Context, host Host, verb string, body value.Tuple, asked int) (message, error) {
	result, lasts, err := w.serve(ctx, host, verb, body)
	if w.callbacks > MaxCallbacks {
		return nil, &value.LimitError{Limit: "number of functions that one call of Python calls", Max: MaxCallbacks}
	}
	if w.ended != nil {
		return nil, cmp.Or(err, w.ended)
	}
	// Only these can have changed anything that Python holds.
	syncs := slices.Contains([]string{"call", "object", "set", "delete"}, verb)
	var reply message
	if err == nil {
		reply, err = w.pack("return", value.Tuple{result}, syncs, lasts)
	}
	if err != nil {
		w.causes = append(w.causes, err)
		reply, err = w.pack("raise", value.Tuple{w.classOf(err), err.Error(), len(w.causes) - 1}, syncs, false)
	}
	w.forgetSince(asked)
	return reply, err
}

// classOf returns the name of the class to raise for an error, or the very exception if it has come from Python.
func (w *worker) classOf(err error) any {
	if located, is := errors.AsType[*templates.Error](err); is {
		if raised, is := located.Err.(*exception); is && raised.object.worker == w { //nolint:errorlint // not one that a template has made its own
			return raised.object
		}
	}
	if as, is := err.(*RaiseAs); is { //nolint:errorlint // not that of a function further in
		return as.Class
	}
	return "CommandExecutionError"
}
