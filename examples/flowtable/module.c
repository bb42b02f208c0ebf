// SPDX-License-Identifier: GPL-2.0
/*
 * flowtable counts the incoming IPv4 packets of each flow, and lets them all pass. Each
 * network namespace has a table of its own, which it can read in /proc/net/flowtable.
 */
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/proc_fs.h>
#include <net/ip.h>
#include <net/netns/generic.h>

#include "table.h"

struct flow_net {
	struct flow_table table;
	struct delayed_work expiry;
	struct list_head link;
	char name[sizeof("flows-4294967295")];
};

static unsigned int flow_net_id;

/* Protects the list and the limit, so that a new namespace cannot miss a change. */
static DEFINE_MUTEX(nets_lock);
static LIST_HEAD(nets);
static unsigned long limit = 4096;

/* At load this runs before init, and finds the list empty. */
static int flow_set_limit(const char *text, const struct kernel_param *param)
{
	struct flow_net *fn;
	int err;

	guard(mutex)(&nets_lock);
	err = param_set_ulong(text, param);
	list_for_each_entry(fn, &nets, link)
		err = err ?: flow_table_set_limit(&fn->table, limit);
	return err;
}

module_param_call(limit, flow_set_limit, param_get_ulong, &limit, 0644);
MODULE_PARM_DESC(limit, "The most flows in one namespace, or 0 for any number (default: 4096)");

static unsigned short timeout = 30;
module_param(timeout, ushort, 0644);
MODULE_PARM_DESC(timeout, "Seconds after which an idle flow is forgotten (default: 30)");

static struct flow_net *flow_net(struct net *net)
{
	return net_generic(net, flow_net_id);
}

static unsigned int flow_hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct iphdr *ip = ip_hdr(skb);
	struct flow_key key = { .from = ip->saddr, .to = ip->daddr, .protocol = ip->protocol };

	/* A later fragment, or a packet that is cut short, counts with ports of 0. */
	if ((ip->protocol == IPPROTO_TCP || ip->protocol == IPPROTO_UDP) &&
	    !(ip->frag_off & htons(IP_OFFSET)))
		skb_copy_bits(skb, ip_hdrlen(skb), key.ports, sizeof(key.ports));
	flow_table_count(&flow_net(state->net)->table, &key);
	return NF_ACCEPT;
}

static const struct nf_hook_ops flow_hook_ops = {
	.hook = flow_hook,
	.pf = NFPROTO_IPV4,
	.hooknum = NF_INET_PRE_ROUTING,
	.priority = NF_IP_PRI_FIRST,
};

static int flow_show(struct seq_file *seq, void *unused)
{
	flow_table_show(&flow_net(seq_file_single_net(seq))->table, seq);
	return 0;
}

static void flow_expiry_work(struct work_struct *work)
{
	struct flow_net *fn = container_of(work, struct flow_net, expiry.work);

	flow_table_expire(&fn->table, READ_ONCE(timeout) * HZ);
	schedule_delayed_work(&fn->expiry, HZ);
}

static int __net_init flow_net_init(struct net *net)
{
	struct flow_net *fn = flow_net(net);
	int err;

	snprintf(fn->name, sizeof(fn->name), "flows-%u", net->ns.inum);
	guard(mutex)(&nets_lock);
	err = flow_table_init(&fn->table, fn->name, limit);
	if (err)
		return err;
	err = -ENOMEM;
	if (!proc_create_net_single(KBUILD_MODNAME, 0440, net->proc_net, flow_show, NULL))
		goto exit_table;
	err = nf_register_net_hook(net, &flow_hook_ops);
	if (err)
		goto remove_file;
	list_add(&fn->link, &nets);
	INIT_DELAYED_WORK(&fn->expiry, flow_expiry_work);
	schedule_delayed_work(&fn->expiry, HZ);
	return 0;

remove_file:
	remove_proc_entry(KBUILD_MODNAME, net->proc_net);
exit_table:
	flow_table_exit(&fn->table);
	return err;
}

/* The kernel waits for a grace period after this, so the hook has ended by the exit. */
static void __net_exit flow_net_pre_exit(struct net *net)
{
	nf_unregister_net_hook(net, &flow_hook_ops);
}

static void __net_exit flow_net_exit(struct net *net)
{
	struct flow_net *fn = flow_net(net);
	unsigned long packets;

	scoped_guard(mutex, &nets_lock)
		list_del(&fn->link);
	remove_proc_entry(KBUILD_MODNAME, net->proc_net);
	cancel_delayed_work_sync(&fn->expiry);
	packets = flow_table_exit(&fn->table);
	pr_info(KBUILD_MODNAME ": %s counted %lu packets\n", fn->name, packets);
}

static struct pernet_operations flow_net_ops = {
	.init = flow_net_init,
	.pre_exit = flow_net_pre_exit,
	.exit = flow_net_exit,
	.id = &flow_net_id,
	.size = sizeof(struct flow_net),
};

static int __init flowtable_init(void)
{
	return register_pernet_subsys(&flow_net_ops);
}
module_init(flowtable_init);

static void __exit flowtable_exit(void)
{
	unregister_pernet_subsys(&flow_net_ops);
}
module_exit(flowtable_exit);

MODULE_DESCRIPTION("An example of sgipool: a table of flows for each network namespace");
MODULE_LICENSE("GPL");
