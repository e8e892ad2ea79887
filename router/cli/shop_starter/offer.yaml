{en: 'I can pass that to our staff. Shall I?', zh: 我可以把这项申请转给人工客服。现在提交吗？}
