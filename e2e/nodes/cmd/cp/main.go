// Cp copies one program. An extractContent pod and OLM's unpack Job start by
// running cp, and the suite's images have no base that would bring one.
package main

import (
	"log"
	"os"
	"slices"
)

func main() {
	paths := slices.DeleteFunc(os.Args[1:], func(arg string) bool { return arg == "-Rv" })
	if len(paths) != 2 {
		log.Fatal("usage: cp [-Rv] FROM TO")
	}
	content, err := os.ReadFile(paths[0])
	if err == nil {
		err = os.WriteFile(paths[1], content, 0o755)
	}
	if err != nil {
		log.Fatal(err)
	}
}
