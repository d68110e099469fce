// Mortal runs a server, and kills it 10 s after it has begun to listen.
package main

import (
	"log"
	"net"
	"os"
	"os/exec"
	"time"
)

func main() {
	if err := exec.Command(os.Args[1], os.Args[2:]...).Start(); err != nil {
		log.Fatal(err)
	}
	for range time.Tick(100 * time.Millisecond) {
		if _, err := net.Dial("tcp", "127.0.0.1:50051"); err == nil {
			break
		}
	}
	time.Sleep(10 * time.Second)
	log.Fatal("the server dies, as it was built to") // the container ends with its first process
}
