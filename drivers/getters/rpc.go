package getters

import "context"

// RPCReader is the [Getters] of a platform whose RPCs users may name themselves.
type RPCReader interface {
	// RPC returns the reply in the types of package value. It refuses, with [ErrArgument], one that may write.
	RPC(ctx context.Context, query RPCQuery) (any, error)
}

// RPCQuery is one RPC.
type RPCQuery struct {
	Name string
	// Format is xml, text or json.
	Format    string
	Arguments []RPCArgument
	// Normalize turns each run of white space in an XML reply into one space.
	Normalize bool
}

// RPCArgument is an argument of an RPC. One without a Text is a flag.
type RPCArgument struct {
	Name, Text string
}
