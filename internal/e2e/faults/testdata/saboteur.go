package upstream

// The fault tests build this file into the program, as part of bouncer/upstream. It lets a scripted server
// cause what nothing outside a process can.

/*
#include <time.h>

static _Atomic long skew;

static int skewedClock(clockid_t clock, struct timespec *now) {
	int result = clock_gettime(clock, now);
	if (clock == CLOCK_REALTIME) now->tv_sec += skew;
	return result;
}

static void *setSkew(long seconds) {
	skew = seconds;
	return skewedClock;
}
*/
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	_ "unsafe" // for linkname
)

// The runtime asks the kernel for the time through this pointer, past the C library and so past libfaketime.
//
//go:linkname clockGettime runtime.vdsoClockgettimeSym
var clockGettime uintptr

func init() {
	commands["PANIC"] = command{func(*conn, *incoming) { panic("sabotage") }, 0, nobody}
	commands["SKEW"] = command{skewClock, 1, nobody}
	commands["CENSUS"] = command{takeCensus, 0, nobody}
}

// skewClock sets the wall clock off by some seconds. As with a real jump, the monotonic clock goes on.
func skewClock(_ *conn, in *incoming) {
	seconds, _ := strconv.Atoi(in.Params[0])
	clockGettime = uintptr(C.setSkew(C.long(seconds)))
}

// takeCensus answers with the goroutines, the open files, and the bytes of live heap and of resident memory.
func takeCensus(c *conn, _ *incoming) {
	runtime.GC() // Pools empty only at the second collection.
	debug.FreeOSMemory()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/proc/self/fd")
	statm, _ := os.ReadFile("/proc/self/statm")
	var pages int
	fmt.Sscan(string(statm), new(int), &pages)
	c.write(fmt.Sprint("AWAY :census ", runtime.NumGoroutine(), len(files), memory.HeapAlloc, pages*os.Getpagesize()))
}
