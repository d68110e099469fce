package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"

	"github.com/catalogpod/catalogpod/internal/cluster"
)

// request is a line of the API server's audit log.
type request struct {
	Verb           string
	ObjectRef      struct{ Namespace, Resource, Subresource string }
	ResponseStatus struct{ Code int }
}

// String gives the verb, the resource and any refusal, as in "patch catalogsources/status (409)".
func (r request) String() string {
	kind := r.Verb + " " + path.Join(r.ObjectRef.Resource, r.ObjectRef.Subresource)
	if r.ResponseStatus.Code >= http.StatusBadRequest {
		kind += fmt.Sprintf(" (%d)", r.ResponseStatus.Code)
	}
	return kind
}

// forSource is true of the work that grows with the fleet, a list of one source's pods included.
func (r request) forSource() bool { return strings.HasPrefix(r.ObjectRef.Namespace, namespacePrefix) }

// unrest is true of all but the reads with which a process starts: discovery, its rights, its settings and its caches.
func (r request) unrest() bool {
	switch ref := r.ObjectRef; {
	case r.Verb == "list", ref.Resource == "selfsubjectaccessreviews":
		return false
	case r.Verb == "get":
		return ref.Resource != "" && ref.Namespace != cluster.DefaultNamespace
	case ref.Resource == "events":
		return ref.Namespace != cluster.DefaultNamespace // where only the Lease has any
	}
	return true
}

// tally counts the chosen requests by kind.
func tally(requests []request, chosen func(request) bool) (byKind map[string]int, total int) {
	byKind = map[string]int{}
	for _, r := range requests {
		if chosen(r) {
			byKind[r.String()]++
			total++
		}
	}
	return byKind, total
}

// auditReader follows one client through a growing audit log.
type auditReader struct {
	path, agent string
	offset      int64
}

func readAuditFromNow(path, agent string) (*auditReader, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return &auditReader{path: path, agent: agent, offset: info.Size()}, nil
}

// next returns the requests since the last call, except watches and those for the Lease, which never stop.
func (a *auditReader) next() ([]request, error) {
	file, err := os.Open(a.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return nil, err
	}

	var requests []request
	for lines, mark := bufio.NewReader(file), []byte(`"userAgent":"`+a.agent); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return requests, nil // half a line is left for the next call
		} else if err != nil {
			return nil, err
		}
		a.offset += int64(len(line))
		if !bytes.Contains(line, mark) {
			continue
		}
		var r request
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		if r.Verb != "watch" && r.ObjectRef.Resource != "leases" {
			requests = append(requests, r)
		}
	}
}
