package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// paceGC trades a little CPU time for memory, unless GOGC is set. The controller's heap
// is mostly caches, which Go's default would let double between collections.
func paceGC(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var current int
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(live)
		if percent := gcPercent(live[0].Value.Uint64()); percent != current { // setting it stops the world
			current = percent
			debug.SetGCPercent(percent)
		}
	}, time.Second)
}

// gcPercent leaves a small heap enough room that it is not collected all the time. A large
// one gets more too: once it outgrows the processor's caches, each byte takes several times as long to mark.
func gcPercent(liveBytes uint64) int {
	const room, least, most = 8 << 20, 35, 100
	const large, ofLarge = 64 << 20, 70
	if liveBytes > large {
		return ofLarge
	}
	return int(min(max(100*room/max(liveBytes, 1), least), most))
}
