"""The Plans & Billing page, as an org admin uses it."""

from billing.models import Subscription
from tests.admin_pages import post, words

PAGE = "/admin/plans/"


def checkout_url(org, plan="business"):
    return org.admin.pages().post(PAGE, {"plan": plan}).url


def buy(stripe, org, plan="business"):
    subscription = stripe.pay(checkout_url(org, plan))
    stripe.deliver()
    return subscription


def refusal(org, plan="business"):
    return words(post(org.admin.pages(), PAGE, plan=plan))


def page(org, path=PAGE):
    return words(org.admin.pages().get(path))


def plan_of(org):
    with org.scope():
        return Subscription.current().plan.slug
