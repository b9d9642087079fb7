package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// progress counts reconciles, and serves the counts in the shape of Davit's /status.
type progress struct {
	running, reconciles, errors atomic.Int64
}

func (p *progress) count(work func(context.Context, reconcile.Request) error) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		p.running.Add(1)
		defer p.running.Add(-1)
		err := work(ctx, request)
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", request, err)
			p.errors.Add(1)
		}
		p.reconciles.Add(1)
		return reconcile.Result{}, err
	}
}

func (p *progress) ServeHTTP(response http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(response, `{"plugins":[{"controllers":[{"running":%d,"reconciles":%d,"errors":%d}]}]}`,
		p.running.Load(), p.reconciles.Load(), p.errors.Load())
}

func (p *progress) serve() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "listening address=%s\n", listener.Addr())
	go http.Serve(listener, p)
	return nil
}
