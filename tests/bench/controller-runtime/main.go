// The benchmark's workloads on controller-runtime. Usage: KUBECONFIG=FILE controller-runtime WORKLOAD
package main

import (
	"fmt"
	"os"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// A workload is a controller, and what it wants of the cache.
type workload struct {
	cache cache.Options
	setup func(ctrl.Manager, *progress) error
}

var workloads = map[string]workload{"sync-pods": syncPods(1), "fleet": syncPods(20), "sync-custom": syncCustom, "mirror": mirror}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(arguments []string) error {
	if len(arguments) != 1 || workloads[arguments[0]].setup == nil {
		return fmt.Errorf("expected the name of one workload, got %q", arguments)
	}
	chosen := workloads[arguments[0]]
	// A real logger would cost something on every reconcile. Failures are printed by progress.count.
	ctrl.SetLogger(logr.Discard())

	rest, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	rest.QPS = -1
	// On loopback gzip only costs, and the other subjects do not ask for it.
	rest.DisableCompression = true

	// Built-in kinds travel as protobuf by default.
	chosen.cache.DefaultTransform = cache.TransformStripManagedFields()
	chosen.cache.DefaultUnsafeDisableDeepCopy = new(true)
	manager, err := ctrl.NewManager(rest, ctrl.Options{
		Cache:      chosen.cache,
		Controller: config.Controller{MaxConcurrentReconciles: 16},
		Metrics:    metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	var counts progress
	if err := counts.serve(); err != nil {
		return err
	}
	if err := chosen.setup(manager, &counts); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
