"""Selling plans through Stripe. A browser only opens its pages: a signed webhook changes the plan."""
