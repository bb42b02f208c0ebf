// SPDX-License-Identifier: GPL-2.0
/* The accounts, and the module's life. It ends only with the kernel's. */
#include <linux/panic_notifier.h>
#include <linux/vmalloc.h>

#include "witness.h"

static LIST_HEAD(witness_accounts);

struct account *account_open(struct sgipool_cache *cache)
{
	struct account *account;

	if (!cache)
		return NULL;
	account = vzalloc(sizeof(*account));
	if (!account)
		return NULL;
	account->cache = cache;
	list_add_tail(&account->link, &witness_accounts);
	return account;
}

struct item *item_sign(struct item *item, unsigned long serial)
{
	item->serial = serial;
	snprintf(item->text, sizeof(item->text), KBUILD_MODNAME " %lu", serial);
	return item;
}

static int witness_panic(struct notifier_block *block, unsigned long event, void *message)
{
	quiet_finish();
	return NOTIFY_DONE;
}

static struct notifier_block panic_notifier = { .notifier_call = witness_panic };

static int __init witness_init(void)
{
	if (quiet_start() || load_start())
		pr_err("WARNING: " KBUILD_MODNAME " could not start\n");
	else
		atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	return 0;
}
module_init(witness_init);

MODULE_DESCRIPTION("Leaves known objects in a crash dump");
MODULE_LICENSE("GPL");
