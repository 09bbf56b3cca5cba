//go:build linux

package main

import (
	"encoding/pem"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"pollux/internal/llm/llmtest"
)

const roundTrip = 50 * time.Millisecond

// distant times a headless run of some steps, on a session of some size,
// against a model behind TLS and a delay. It must use one connection.
func (w *world) distant(megabytes, steps int) func() time.Duration {
	model := llmtest.NewServer(llmtest.Options{TLS: true})
	front := must(net.Listen("tcp", "127.0.0.1:0"))
	w.closers = append(w.closers, model.Close, func() { front.Close() })
	go delayAll(front, model.Listener.Addr().String())
	write(w.home+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: model.Certificate().Raw})))
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL=https://"+front.Addr().String(), "NODE_EXTRA_CA_CERTS="+w.home+"/ca.pem")

	records := w.heavy(megabytes)
	if megabytes > 0 {
		// Only a summary is sent, so that the upload does not hide the handshake.
		records = append(records, w.compaction())
	}
	id := w.store(records)
	var step atomic.Int32
	model.Canned(func(_ *llmtest.Request, r *llmtest.Response) {
		if n := int(step.Add(1)); n%steps != 0 {
			r.Use(llmtest.Call{Name: "glob", Args: llmtest.Args{"pattern": fmt.Sprint(n)}})
		} else {
			r.Say("Done.")
		}
	})
	return func() time.Duration {
		before := model.Connections()
		elapsed := w.pollux("--resume", id, "-p", "Go.")()
		expect(model.Connections() == before+1, "the run made %d connections", model.Connections()-before)
		return elapsed
	}
}

func delayAll(front net.Listener, target string) {
	for near, err := front.Accept(); err == nil; near, err = front.Accept() {
		go func() {
			time.Sleep(roundTrip) // TCP's own handshake
			far := must(net.Dial("tcp", target))
			go delay(far, near)
			delay(near, far)
		}()
	}
}

// delay copies from one connection to another, half a round trip late.
func delay(to, from net.Conn) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 1<<12)
	go func() {
		defer close(inFlight)
		for {
			buf := make([]byte, 32<<10)
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			inFlight <- packet{buf[:n], time.Now().Add(roundTrip / 2)}
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other end may have gone
	}
	to.Close()
}
