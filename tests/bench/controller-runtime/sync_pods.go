package main

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// syncPods has so many controllers, each of which reads the labels and images of each Pod.
func syncPods(controllers int) workload {
	return workload{setup: func(manager ctrl.Manager, counts *progress) error {
		cluster := manager.GetClient()
		read := func(ctx context.Context, request ctrl.Request) error {
			var pod corev1.Pod
			if err := cluster.Get(ctx, request.NamespacedName, &pod); err != nil {
				return client.IgnoreNotFound(err)
			}
			report(&pod)
			return nil
		}
		for number := range controllers {
			builder := ctrl.NewControllerManagedBy(manager).Named(fmt.Sprint("pods", number))
			if err := builder.For(&corev1.Pod{}).Complete(counts.count(read)); err != nil {
				return err
			}
		}
		return nil
	}}
}

// report logs the digest of ../digest.rs.
func report(pod *corev1.Pod) {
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
}

func hash(text string) uint32 {
	sum := uint32(0x811c9dc5)
	for i := range len(text) {
		sum = (sum ^ uint32(text[i])) * 0x01000193
	}
	return sum
}
