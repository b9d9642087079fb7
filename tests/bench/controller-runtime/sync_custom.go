package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Replica is a custom resource with the content of a Pod.
type Replica corev1.Pod

// A ReplicaList is a page of them.
type ReplicaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Replica `json:"items"`
}

func (r *Replica) DeepCopyObject() runtime.Object {
	return (*Replica)((*corev1.Pod)(r).DeepCopy())
}

func (l *ReplicaList) DeepCopyObject() runtime.Object {
	list := &ReplicaList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		list.Items = append(list.Items, *l.Items[i].DeepCopyObject().(*Replica))
	}
	return list
}

// syncCustom reads the labels and images of each Replica.
var syncCustom = workload{setup: func(manager ctrl.Manager, counts *progress) error {
	version := schema.GroupVersion{Group: "bench.davit.dev", Version: "v1"}
	manager.GetScheme().AddKnownTypes(version, &Replica{}, &ReplicaList{})
	metav1.AddToGroupVersion(manager.GetScheme(), version)
	cluster := manager.GetClient()
	read := func(ctx context.Context, request ctrl.Request) error {
		var replica Replica
		if err := cluster.Get(ctx, request.NamespacedName, &replica); err != nil {
			return client.IgnoreNotFound(err)
		}
		report((*corev1.Pod)(&replica))
		return nil
	}
	return ctrl.NewControllerManagedBy(manager).For(&Replica{}).Complete(counts.count(read))
}}
