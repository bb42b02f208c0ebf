// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) "source: " fmt
#define dev_fmt(fmt) "device: " fmt
#define DEBUG

#ifndef NAMESPACE_IS_A_WORD
#define DEFAULT_SYMBOL_NAMESPACE "PRELUDE"
#else
#define DEFAULT_SYMBOL_NAMESPACE PRELUDE
#endif

#include <linux/device.h>
#include <linux/export.h>
#include <linux/slab.h>

#include "prelude.h"

void prelude_in_source(void)
{
	pr_info("pr_info\n");
	pr_debug("pr_debug\n");
	dev_dbg(NULL, "dev_dbg\n");
}
EXPORT_SYMBOL_GPL(prelude_in_source);
