package saltfilters

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"goproxy/value"
)

const twisterWords = 624

// twister is the generator MT19937, seeded as Python seeds it, so that a
// seeded shuffle gives a device the order that it had under Salt.
type twister struct {
	state [twisterWords]uint32
	next  int
}

// newTwister takes a big-endian number of whole words, and of fewer than the state has.
func newTwister(seed []byte) *twister {
	key := value.Map(slices.Collect(slices.Chunk(seed, 4)), binary.BigEndian.Uint32)
	slices.Reverse(key)
	t := &twister{}
	spread := func(i int) uint32 { return t.state[i-1] ^ t.state[i-1]>>30 }
	t.state[0] = 19650218
	for i := 1; i < twisterWords; i++ {
		t.state[i] = 1812433253*spread(i) + uint32(i)
	}
	for step := range 2*twisterWords - 1 {
		i := 1 + step%(twisterWords-1)
		if j := step % len(key); step < twisterWords {
			t.state[i] = (t.state[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		} else {
			t.state[i] = (t.state[i] ^ spread(i)*1566083941) - uint32(i)
		}
		if i == twisterWords-1 {
			t.state[0] = t.state[i]
		}
	}
	t.state[0] = 1 << 31
	return t
}

func (t *twister) word() uint32 {
	i := t.next
	t.next = (i + 1) % twisterWords
	joined := t.state[i]&(1<<31) | t.state[t.next]&(1<<31-1)
	y := t.state[(i+397)%twisterWords] ^ joined>>1 ^ (joined&1)*0x9908b0df
	t.state[i] = y
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// below returns a number from 0 to n-1, where n fits 31 bits.
func (t *twister) below(n int) int {
	for {
		if drawn := int(t.word() >> (32 - bits.Len(uint(n)))); drawn < n {
			return drawn
		}
	}
}
