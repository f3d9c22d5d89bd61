// Launches three times, says "ready", and ends when its input does: by C.exit with an argument.
package main

// #cgo LDFLAGS: -ldl
// #include <dlfcn.h>
// #include <stdlib.h>
// static void launch(void) { ((void (*)(const char *, _Bool))dlsym(0, "probe_launch"))("a", 1); }
import "C"

import "os"

func main() {
	for i := 0; i < 3; i++ {
		C.launch()
	}
	os.Stdout.WriteString("ready\n")
	os.Stdin.Read(make([]byte, 1))
	if len(os.Args) > 1 {
		C.exit(0)
	}
}
