// SPDX-License-Identifier: GPL-2.0
#include "sgipool.h"

struct point { int x, y; };
DECLARE_SGIPOOL(points, struct point);
DEFINE_SGIPOOL(points, struct point);

static int __init minimal_init(void)
{
	int err = sgipool_create(points);
	struct point *p;

	if (err)
		return err;
	p = sgipool_obj_zalloc(points, GFP_KERNEL);
	if (p)
		pr_info("minimal: a point at (%d, %d)\n", p->x, p->y);
	sgipool_obj_free(points, p);
	return 0;
}
module_init(minimal_init);

static void __exit minimal_exit(void)
{
	sgipool_destroy(points);
}
module_exit(minimal_exit);

MODULE_DESCRIPTION("The smallest client of sgipool");
MODULE_LICENSE("GPL");
