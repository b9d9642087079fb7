package main

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// syncPods reads the labels and images of each Pod. The digest is that of ../digest.rs.
var syncPods = workload{setup: func(manager ctrl.Manager, counts *progress) error {
	cluster := manager.GetClient()
	read := func(ctx context.Context, request ctrl.Request) error {
		var pod corev1.Pod
		if err := cluster.Get(ctx, request.NamespacedName, &pod); err != nil {
			return client.IgnoreNotFound(err)
		}
		digest := hash(pod.Name)
		for key, value := range pod.Labels {
			digest += hash(key) ^ hash(value)
		}
		for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
			for i := range containers {
				digest += hash(containers[i].Image)
			}
		}
		if digest>>24 == 0 {
			fmt.Fprintf(os.Stderr, "digest:%08x\n", digest)
		}
		return nil
	}
	return ctrl.NewControllerManagedBy(manager).For(&corev1.Pod{}).Complete(counts.count(read))
}}

func hash(text string) uint32 {
	sum := uint32(0x811c9dc5)
	for i := range len(text) {
		sum = (sum ^ uint32(text[i])) * 0x01000193
	}
	return sum
}
