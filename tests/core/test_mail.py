from router.core.mail import Mail, Smtp
from tests.support.mail import mail_server


async def test_a_plus_in_the_senders_address_is_kept_and_one_in_their_name_is_a_space():
    senders = {
        "help+desk@shop.example": "help+desk@shop.example",
        "help%2Bdesk@shop.example": "help+desk@shop.example",
        "Shop+Help+<help+desk@shop.example>": "Shop Help <help+desk@shop.example>",
    }
    with mail_server() as inbox:
        for written, meant in senders.items():
            smtp = Smtp(f"{inbox.url.partition('?')[0]}?from={written}")
            await smtp.send(Mail(to="ann@example.com", subject="Hello", text="Hello"))
            assert (await inbox.mail_to("ann@example.com"))["From"] == meant
