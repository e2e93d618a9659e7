package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/nats-io/nats.go"

	"goproxy/internal/queue"
	"goproxy/internal/statedir"
)

// queueTime bounds a request for a queue, since a webhook's sender waits for some.
const queueTime = 3 * requestTime

// queues is the [queue.Store] that all instances share. An owner is a session.
type queues struct {
	*Instance
	// isOptional is set for writes that must not keep their caller waiting while NATS is down.
	isOptional bool
}

// Queues is [proxy.Cluster.Queues].
func (in *Instance) Queues() queue.Store { return queues{Instance: in} }

// Queues returns nil, since a command makes no run of its own.
func (*Client) Queues() queue.Store { return nil }

func queueKey(kind, key string) string { return keyOf("queue", kind, key) }

func (q queues) request(do func(context.Context) error) error {
	if q.isOptional && !q.conn.IsConnected() {
		return nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(q.life, queueTime)
	defer cancel()
	return do(ctx)
}

func (q queues) Unsynced() statedir.Store { return queues{Instance: q.Instance, isOptional: true} }

func (q queues) Place(kind, key string) string {
	return fmt.Sprintf("the record %s of the NATS bucket %s", queueKey(kind, key), q.state.kv.Bucket())
}

func (q queues) Get(kind, key string) (raw []byte, err error) {
	err = q.request(func(ctx context.Context) error {
		revision, err := q.state.get(ctx, queueKey(kind, key), &raw)
		if err == nil && revision == 0 {
			return fs.ErrNotExist
		}
		return err
	})
	return raw, err
}

func (q queues) Put(kind, key string, raw []byte) error {
	return q.request(func(ctx context.Context) error { return q.state.put(ctx, queueKey(kind, key), raw) })
}

func (q queues) Create(kind, key string, raw []byte) error {
	return q.request(func(ctx context.Context) error {
		if _, err := q.state.swap(ctx, queueKey(kind, key), raw, 0); !errors.Is(err, errConflict) {
			return err
		}
		return nil
	})
}

func (q queues) Delete(kind, key string) error { return q.purge(queueKey(kind, key)) }

func (q queues) purge(key string) error {
	return q.request(func(ctx context.Context) error { return q.state.erase(ctx, key, 0) })
}

func (q queues) Keys(kind string) (keys []string, err error) {
	err = q.request(func(ctx context.Context) error {
		keys, err = q.state.names(ctx, "queue", kind)
		return err
	})
	return keys, err
}

func (q queues) Owner(string) (string, error) { return q.session.Load().id(), nil }

func adopterKey(kind, owner string) string { return keyOf("adopter", kind, owner) }

func (q queues) Adopt(kind, owner string) (adopted bool, err error) {
	sess := q.session.Load()
	if !sess.isValid() || q.leaving.Load() {
		return false, nil
	}
	err = q.request(func(ctx context.Context) error {
		holder := leaseRecord{Session: owner}
		revision, err := q.state.get(ctx, adopterKey(kind, owner), &holder)
		if adopted = err == nil && holder.Session == sess.id(); err != nil || adopted {
			return err
		}
		if ended, err := q.hasEnded(ctx, holder.Session); !ended {
			return err
		}
		_, err = q.state.swap(ctx, adopterKey(kind, owner), leaseRecord{Session: sess.id()}, revision)
		if adopted = err == nil; errors.Is(err, errConflict) {
			return nil
		}
		return err
	})
	return adopted, err
}

func (q queues) Release(kind, owner string) {
	if sess := q.session.Load(); owner != sess.id() && sess.isValid() {
		_ = q.purge(adopterKey(kind, owner)) // if it stays, it counts only until our session ends
	}
}
